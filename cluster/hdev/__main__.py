from hdev.cli import main

main()
