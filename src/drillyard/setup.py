from setuptools import find_packages, setup

setup(
    name="drillyard",
    version="0.2.0",
    packages=find_packages(exclude=["test"]),
    package_data={
        "drillyard.arm": ["models/*"],
        "drillyard.nav": ["worlds/*", "robot/*.yaml"],
        "drillyard.policy": ["shipped/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drillyard"]),
        ("share/drillyard", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
)
