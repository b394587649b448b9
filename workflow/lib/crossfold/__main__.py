from crossfold.cli.main import main

main()
