"""The corpus files that the sections use, and large documents made of them."""

from pathlib import Path

MARKDOWN = ("markdown/*.md", "rulebooks/**/*.md")
PLAIN_TEXT = ("letters/cleaned/*.txt", "retrieval/legalbench_rag/corpus/*/*.txt")


def files_in(corpus: Path, patterns: tuple[str, ...]) -> list[Path]:
    files = [path for pattern in patterns for path in sorted(corpus.glob(pattern))]
    if not files:
        raise SystemExit(f"{corpus} has none of {', '.join(patterns)}")
    return files


def joined(files: list[Path]) -> str:
    return "".join(file.read_text(encoding="utf-8-sig").rstrip() + "\n\n" for file in files)


def write_copies(path: Path, text: str, copies: int) -> Path:
    """Each copy differs a little, so that a splitter gains nothing by remembering its counts."""
    with path.open("wb") as file:
        for copy in range(copies):
            file.write(text.replace(" the ", f" the {copy} ").encode())
    return path
