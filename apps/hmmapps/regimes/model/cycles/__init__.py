"""Bull and bear markets as they are dated with hindsight, and the chance of being in one."""
