from setuptools import find_packages, setup

setup(
    name="drillyard_monitor",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_monitor"]),
        ("share/drillyard_monitor", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "dashboard = drillyard_monitor.main:dashboard",
        ]
    },
)
