from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="drillyard_bringup",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_bringup"]),
        ("share/drillyard_bringup", ["package.xml"]),
        ("share/drillyard_bringup/launch", list(map(str, Path("launch").glob("*.launch.py")))),
        ("share/drillyard_bringup/config", list(map(str, Path("config").glob("*.*")))),
    ],
)
