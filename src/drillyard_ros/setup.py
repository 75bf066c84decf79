from setuptools import find_packages, setup

setup(
    name="drillyard_ros",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    package_data={"drillyard_ros.process.confinement": ["*.xml", "*.json5"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard_ros"]),
        ("share/drillyard_ros", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
)
