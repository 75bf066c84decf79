"""Twin delayed DDPG (Fujimoto et al. 2018). Three changes keep DDPG's critic from overrating actions:

the lower of two critics gives the target, noise smooths the target's action, and the actor learns less often.
"""

from drillyard.learn.algorithms.ddpg import Ddpg, DdpgSettings
from drillyard.learn.deep.backend import Tensor, tf
from drillyard.learn.deep.networks import State
from drillyard.learn.deep.replay import Batch
from drillyard.settings import setting, settings


@settings
class Td3Settings(DdpgSettings):
    target_noise: float = setting(0.2, "The deviation of the noise on a target's action.", ge=0, le=2)
    target_noise_clip: float = setting(0.5, "That noise is clipped at this size.", ge=0, le=2)
    policy_delay: int = setting(2, "The critics' updates for each of the actor's.", ge=1, le=1000)


def smoothed(actions: Tensor, noise: Tensor, clip: float) -> Tensor:
    """Actions within ±1, moved by noise of at most `clip`."""
    return tf.clip_by_value(actions + tf.clip_by_value(noise, -clip, clip), -1, 1)


class Td3(Ddpg):
    settings = Td3Settings
    critic_count = 2
    noise_draws = 1
    config: Td3Settings

    def update(self, state: State, batch: Batch, count: Tensor, rate: Tensor) -> tuple[State, Tensor]:
        config = self.config
        batch, (noise,) = self.take_noise(batch)
        next_actions = self.target_actions(state, batch)
        next_actions = smoothed(next_actions, config.target_noise * noise, config.target_noise_clip)
        critic_gradients, value_loss = self.critic_gradients(state, batch, next_actions)

        is_actors_turn = count % config.policy_delay == 0
        actor, _, _ = self.split(state["online"])
        actor_gradient = tf.cond(
            is_actors_turn, lambda: self.actor_gradient(state, batch), lambda: tf.zeros_like(actor)
        )
        improved = self.improve(state, [actor_gradient, *critic_gradients], count, rate)
        rests = self.is_in_actor & ~is_actors_turn  # with its target and Adam's averages
        return {key: tf.where(rests, state[key], improved[key]) for key in state}, value_loss
