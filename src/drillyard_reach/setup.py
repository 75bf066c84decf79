from setuptools import find_packages, setup

setup(
    name="drillyard_reach",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_reach"]),
        ("share/drillyard_reach", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "reach_arm = drillyard_reach.main:reach_arm",
            "reach_policy = drillyard_reach.main:reach_policy",
            "reach_trainer = drillyard_reach.main:reach_trainer",
        ]
    },
)
