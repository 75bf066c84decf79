# What nav2.launch.py changes in your Nav2's parameters.
/**/bt_navigator:
  ros__parameters:
    # Milliseconds for a server to take a goal. Python needs more than the usual 20 to read a long path.
    default_server_timeout: 1000
