"""`hmm activity`: human activity recognition from an accelerometer at the waist."""

from hmm_activity.app import adapter

__all__ = ["adapter"]
