from setuptools import find_packages, setup

setup(
    name="drillyard_valve",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_valve"]),
        ("share/drillyard_valve", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "valve_sim = drillyard_valve.main:valve_sim",
            "valve_agent = drillyard_valve.main:valve_agent",
        ]
    },
)
