"""Bull and bear markets as they are dated with hindsight, and the probability of being in one."""
