from snapnav_bringup.cli import main

main()
