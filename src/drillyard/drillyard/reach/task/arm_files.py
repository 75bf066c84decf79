"""The arm that the settings name, and the copies of its files that a run keeps."""

from drillyard.arm import Arm, load_arm
from drillyard.arm.description.joint_limits import FILE_NAME as LIMITS_FILE
from drillyard.arm.loading import arm_files
from drillyard.arm.naming import built_in_name
from drillyard.core.errors import InputError
from drillyard.policy.policy import Policy
from drillyard.reach.settings import ReachSettings
from drillyard.runs.folder import digest

KEPT_FOLDER = "robot"


def arm_of(settings: ReachSettings) -> Arm:
    return load_arm(settings.robot, settings.tool or None, settings.joint_limits or None)


def kept_files(settings: ReachSettings) -> dict[str, dict[str, bytes]]:
    """For `robot` and `joint_limits`, if they name files, all that a run needs to build the same arm."""
    is_built_in = built_in_name(settings.robot)
    if is_built_in and not settings.joint_limits:
        return {}
    files = arm_files(settings.robot, settings.tool or None, settings.joint_limits or None)
    kept = {}
    if not is_built_in:
        kept["robot"] = {f"{KEPT_FOLDER}/{name}": content for name, content in files.items()}
    if settings.joint_limits:
        kept["joint_limits"] = {f"{KEPT_FOLDER}/{LIMITS_FILE}": files[LIMITS_FILE]}
    return kept


def require_unchanged(policy: Policy, settings: ReachSettings) -> None:
    """A policy file on its own names the model that it was trained on, which may have been edited since."""
    digest_then = policy.about.get("digests", {}).get(settings.robot)
    trained = policy.about.get("settings", {})
    if not digest_then or any(trained.get(key) != getattr(settings, key) for key in ("tool", "joint_limits")):
        return
    if digest(kept_files(settings)["robot"].values()) != digest_then:
        raise InputError(
            f"{settings.robot}, its meshes or its limits have changed since this policy was trained; "
            f"give the run's folder, or give as robot the model in the run's {KEPT_FOLDER}/"
        )
