from ctaskfw.cli import main

main()
