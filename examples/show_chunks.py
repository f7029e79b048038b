"""The smallest useful subscriber: prints a line for each chunk in an embedded log.

python examples/show_chunks.py [STATE]
"""

import asyncio
import sys

import chunkmill


async def show(state: str) -> None:
    async for event in chunkmill.subscribe(state=state, follow=False):
        if event.type == "document.started":
            print(f"\n{event.document_id}")
        elif event.type == "chunk":
            lines = f"{event.span.start_line}-{event.span.end_line}"
            print(f"  lines {lines:<7} {event.token_count:>4} tokens  {event.context}")
    print()


if __name__ == "__main__":
    asyncio.run(show(sys.argv[1] if len(sys.argv) > 1 else ".chunkmill"))
