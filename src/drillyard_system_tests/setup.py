from setuptools import find_packages, setup

setup(
    name="drillyard_system_tests",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_system_tests"]),
        ("share/drillyard_system_tests", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
)
