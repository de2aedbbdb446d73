"""From recordings to a model folder."""

import hashlib
import logging
from dataclasses import replace

import torch

from neural_actuator_ros.arm.arm_type import load_arm_type
from neural_actuator_ros.arm.profile import load_profile
from neural_actuator_ros.errors import InputError
from neural_actuator_ros.learning.checkpoint import Checkpoint
from neural_actuator_ros.learning.neural_actuator.card import model_card
from neural_actuator_ros.learning.neural_actuator.data import read_files, simulate_episodes
from neural_actuator_ros.learning.neural_actuator.episodes import Episodes, measure_normalization
from neural_actuator_ros.learning.neural_actuator.export import load_network, save_model
from neural_actuator_ros.learning.neural_actuator.job import Job
from neural_actuator_ros.learning.neural_actuator.network import SIZES, NeuralActuator
from neural_actuator_ros.learning.neural_actuator.objective import CONDITION_JOINT, Objective
from neural_actuator_ros.learning.neural_actuator.recipe import Recipe, load_recipe
from neural_actuator_ros.learning.neural_actuator.sampler import Sampler
from neural_actuator_ros.learning.neural_actuator.trainer import Trainer
from neural_actuator_ros.learning.processes import Processes, join_processes
from neural_actuator_ros.learning.splits import marked_degraded, split_recordings
from neural_actuator_ros.outputs import check_distinct, check_folder_output
from neural_actuator_ros.recordings.load import iter_recording
from neural_actuator_ros.sensing.networks.model_folder import SETTINGS, read_model_folder
from neural_actuator_ros.sensing.networks.neural_actuator.layout import Layout
from neural_actuator_ros.sensing.networks.neural_actuator.trained import Encoder, NetworkSettings

_log = logging.getLogger(__name__)


def train(job: Job) -> None:
    """Train, or resume a killed training, and write the model folder."""
    with join_processes(job.device) as processes:
        if processes.rank:
            logging.getLogger("neural_actuator_ros").setLevel(logging.ERROR)
        else:
            check_distinct([job.out], [*job.data, *job.validation, *filter(None, [job.profile])])
            check_folder_output(job.out, SETTINGS, "model folder", overwrite=job.force)
        _train(job, processes)


def _train(job: Job, processes: Processes) -> None:
    files, validation_files = split_recordings(job.data, job.validation)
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
        job = job.continuing(
            start.residual, start.coupled, network.size == SIZES.get(job.size or "")
        )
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
    checkpoint = Checkpoint(job.out, digest.hexdigest())
    saved = processes.from_first(None if processes.rank else checkpoint.load(overwrite=job.force))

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
    trainer = Trainer(
        network.to(processes.device),
        recipe,
        Objective(layout, encoder, processes.device, residual=job.residual, coupled=job.coupled),
        Sampler(sources, layout, encoder, processes),
        Episodes(held_out, layout, encoder) if held_out else None,
        processes,
        job.seed,
    )
    del sources
    trainer.run(checkpoint, saved)
    if processes.rank:
        return
    learned_condition = any(stage.condition_weight for stage in recipe.stages)
    save_model(
        job.out,
        trainer.best,
        layout,
        encoder.normalization,
        card=model_card(job, trainer, recipe, profile, files, validation_files),
        residual=job.residual,
        coupled=job.coupled,
        condition_joints=[CONDITION_JOINT] * learned_condition,
        trained_on=None if seen is None else sorted({*seen, *prints, *held_prints}),
        senses_force=any(stage.force_weight for stage in recipe.stages),
        overwrite=job.force,
    )
    checkpoint.remove()
    _log.info("Wrote %s, with the weights of update %d.", job.out, trainer.best_update)


def _fit_recipe(job: Job, processes: Processes, has_condition: bool) -> Recipe:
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
