from setuptools import find_packages, setup

setup(
    name="turtlebot3_dqn",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/turtlebot3_dqn"]),
        ("share/turtlebot3_dqn", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "action_graph = turtlebot3_dqn.main:action_graph",
            "dqn_agent = turtlebot3_dqn.main:dqn_agent",
            "dqn_drive = turtlebot3_dqn.main:dqn_drive",
            "dqn_environment = turtlebot3_dqn.main:dqn_environment",
            "dqn_gazebo = turtlebot3_dqn.main:dqn_gazebo",
            "dqn_test = turtlebot3_dqn.main:dqn_test",
            "result_graph = turtlebot3_dqn.main:result_graph",
        ]
    },
)
