"""Profile HMMs: left-to-right models with silent states, searched for anywhere in a sequence."""

from hmmcore.models.profile.model import Profile
from hmmcore.models.profile.results import Coverage, Passes, ProfileCounts, Usage

__all__ = ["Coverage", "Passes", "Profile", "ProfileCounts", "Usage"]
