from gitmerge_lane.cli.main import main

main()
