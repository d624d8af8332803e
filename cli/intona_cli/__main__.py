from intona_cli.main import main

main()
