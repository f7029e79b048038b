from chunkmill.cli import main

main()
