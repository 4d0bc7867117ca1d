"""Moved to `Model.describe`."""

from mexitrain_env.bots.model import Model

describe = Model.describe
