"""Fit any learner of the registry as a campaign's model, and cache the fits."""
