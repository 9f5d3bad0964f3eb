from altlas_backend.cli.main import main

main()
