from dualvcr.cli import main

main()
