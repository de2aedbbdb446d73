"""From recordings to a model folder."""

import hashlib
import logging
import shlex
from dataclasses import fields, replace
from functools import partial

import numpy as np
import torch

from neural_actuator_ros import __version__
from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.checkpoint import Checkpoint
from neural_actuator_ros.learning.jobs import NeuralActuatorJob
from neural_actuator_ros.learning.loop import Loop
from neural_actuator_ros.learning.neural_actuator.data import read_files, simulate_episodes
from neural_actuator_ros.learning.neural_actuator.episodes import Episodes, measure_normalization
from neural_actuator_ros.learning.neural_actuator.export import load_network, save_model
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator
from neural_actuator_ros.learning.neural_actuator.objective import CONDITION_JOINT, Objective
from neural_actuator_ros.learning.neural_actuator.recipe import Recipe, load_recipe
from neural_actuator_ros.learning.neural_actuator.sampler import Sampler
from neural_actuator_ros.learning.processes import Processes, join_processes
from neural_actuator_ros.learning.splits import listed, marked_degraded, split_recordings
from neural_actuator_ros.markdown import code_block, plain
from neural_actuator_ros.recordings.load import iter_recording
from neural_actuator_ros.sensing.networks.model_folder import read_model_folder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Encoder, NetworkSettings

_log = logging.getLogger(__name__)

_CARD = """\
# NeuralActuator network for the {robot}

It reads nine frames of servo telemetry, and gives the force on the tool, the probability of contact
and a surrogate torque. The method is that of Dou et al. (RSS 2026).

| | |
|---|---|
| Parameters | {parameters:,} |
| Training recordings | {training} |
| Validation recordings | {validation} |
| Simulated data | {simulated} |
| Weights | the moving average after {kept} of {updates} updates, {choice} |
| Written by | neural_actuator_ros {version} |

## Rebuilding it

{command}

## Limits

- It knows the arm, the servo gains and the kinds of load that it was trained on. Trained on weights
  alone, it reports no horizontal force.
- It gives no standard deviation.
- Nine frames cannot tell how a joint came to rest, so friction hides much of the load at rest.
- A squeezing jaw makes it expect a load, if one went with the other in its recordings.
"""


def train(job: NeuralActuatorJob) -> None:
    """Train, or resume a killed training, and write the model folder."""
    with join_processes(job.device) as processes:
        if processes.rank:
            logging.getLogger("neural_actuator_ros").setLevel(logging.ERROR)
        _train(job, processes)


def _train(job: NeuralActuatorJob, processes: Processes) -> None:
    # Only the first process writes, so only its output must be free.
    files, validation_files = (
        split_recordings(job.data, job.validation) if processes.rank else job.files(job.profile)
    )
    if not (files or job.robot):
        raise InputError(
            "Name the recordings to train on, or give --robot to pretrain without any."
        )
    arm = load_arm_type(job.robot) if job.robot else next(iter_recording(files[0])).arm
    profile = load_profile(arm, job.profile)
    torch.manual_seed(job.seed)
    start = None
    seen: list[str] | None = []
    if job.init:
        folder = read_model_folder(job.init, arm)
        start, seen = NetworkSettings(folder, arm), folder.settings.get("trained_on")
        network = load_network(folder, layout := start.layout)
        resized = job.size and network.size != SIZES[job.size]
        if resized or job.residual > start.residual or job.coupled > start.coupled:
            raise InputError(
                f"{job.init} was built with another --size, --residual or --coupled. "
                "Leave those out with --init."
            )
        job = replace(job, residual=start.residual, coupled=start.coupled)
    else:
        layout = Layout(arm)
        network = NeuralActuator(len(layout.names), len(arm.joints), SIZES[job.size or "small"])

    if degraded := marked_degraded([*files, *validation_files]):
        _log.info("%d recordings are marked as degraded.", len(degraded))
    recordings, recorded, prints = read_files(files, degraded, layout, profile)
    _, held_out, held_prints = read_files(validation_files, degraded, layout, profile)
    has_condition = {episode.condition for episode in recorded} == {0.0, 1.0}
    recipe = _fit_recipe(job, processes, has_condition)
    digest = hashlib.sha256(repr((recipe, job.seed, job.residual, job.coupled, profile)).encode())
    for episode in (*recorded, *held_out):
        digest.update(episode.table.tobytes() + episode.force.tobytes() + b"%f" % episode.condition)
    for weights in network.parameters():
        digest.update(weights.detach().numpy().tobytes())
    checkpoint = Checkpoint(job.out, digest.hexdigest(), processes, overwrite=job.force)

    _log.info("Training on %d recordings, validating on %d.", len(files), len(validation_files))
    sources = {"recorded": recorded}
    for name, varied in (("varied", True), ("random", False)):
        if any(getattr(stage, name) for stage in recipe.stages):
            prints += profile.trained_on
            _log.info("Simulating %d %s episodes.", recipe.simulated_arms, name)
            sources[name] = simulate_episodes(
                layout, profile, recipe, recordings, job.seed, varied=varied
            )
    if start:
        encoder = start.encoder
    else:
        encoder = Encoder(layout, measure_normalization(sources.get("random", recorded), layout))
    objective = Objective(
        layout, encoder, processes.device, residual=job.residual, coupled=job.coupled
    )
    sampler = Sampler(sources, layout, encoder, processes)
    plan = [(stage, update) for stage in recipe.stages for update in range(stage.updates)]
    del sources

    def loss(number: int) -> torch.Tensor:
        (stage, update), random = plan[number], np.random.default_rng([job.seed, number])
        torch.manual_seed(int(random.integers(2**31)) + processes.rank)
        share = objective.training_loss(network, sampler, stage, update, random)
        return share.clamp(max=stage.loss_cap / processes.count)

    validation = Episodes(held_out, layout, encoder) if held_out else None
    kept = Loop(
        network.to(processes.device),
        loss,
        [stage.rate_at(update) for stage, update in plan],
        partial(objective.validation_loss, validation, recipe.stages[-1]) if validation else None,
        recipe.validate_every,
        beta2=recipe.beta2,
        weight_decay=recipe.weight_decay,
        averaging=recipe.averaging,
        costs=[stage.cost_at(update) for stage, update in plan],
        processes=processes,
        checkpoint=checkpoint,
    ).run()
    if processes.rank:
        return
    learned_condition = any(stage.condition_weight for stage in recipe.stages)
    simulates = any(stage.varied or stage.random for stage in recipe.stages)
    card = _CARD.format(
        robot=plain(profile.robot),
        parameters=sum(weights.numel() for weights in network.parameters()),
        training=listed(files),
        validation=listed(validation_files),
        simulated=f"randomised around a profile ({plain(profile.source)})" if simulates else "none",
        kept=kept,
        updates=recipe.updates,
        choice="chosen on the validation recordings" if held_out else "with no selection",
        version=__version__,
        command=code_block(_command(job), "bash"),
    )
    save_model(
        job.out,
        network,
        layout,
        encoder.normalization,
        card=card,
        residual=job.residual,
        coupled=job.coupled,
        condition_joints=[CONDITION_JOINT] * learned_condition,
        trained_on=None if seen is None else sorted({*seen, *prints, *held_prints}),
        senses_force=any(stage.force_weight for stage in recipe.stages),
        overwrite=job.force,
    )
    checkpoint.path.unlink(missing_ok=True)
    _log.info("Wrote %s, with the weights of update %d.", job.out, kept)


def _command(job: NeuralActuatorJob) -> str:
    words = ["neural-actuator", "train", "neural-actuator", *job.data]
    for option in fields(job):
        value = getattr(job, option.name)
        if option.name not in ("data", "force") and value != option.default:
            values = value if isinstance(value, tuple) else () if value is True else (value,)
            words += [f"--{option.name}", *values]
    return shlex.join(map(str, words))


def _fit_recipe(job: NeuralActuatorJob, processes: Processes, has_condition: bool) -> Recipe:
    """Keep the stages and losses that the job's data calls for."""
    recipe = load_recipe(job.recipe)
    if not job.data:
        stages = [stage for stage in recipe.stages if stage.pretrains]
    else:
        stages = [stage for stage in recipe.stages if not (job.init and stage.pretrains)]
    if not stages:
        raise InputError(f"The recipe {job.recipe} has no stage for this data. Add recordings.")
    senses_force = any(stage.force_weight for stage in stages)
    if job.coupled and not senses_force:
        raise InputError(f"The recipe {job.recipe} learns no force. Leave out --coupled.")
    if not has_condition:
        if not senses_force and any(stage.condition_weight for stage in stages):
            raise InputError(
                f"The recipe {job.recipe} learns the motors' condition. Give healthy recordings "
                "and ones with `degrade` in their path."
            )
        stages = [replace(stage, condition_weight=0.0) for stage in stages]
    smallest = min(size for stage in stages for size in (stage.rollouts, stage.windows) if size)
    if processes.count > smallest:
        raise InputError(f"The recipe's batches feed at most {smallest} processes. Start fewer.")
    recipe = replace(recipe, stages=tuple(stages))
    return recipe if job.updates is None else recipe.scaled(job.updates)
