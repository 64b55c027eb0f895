"""DNA as steps from CpG to CpG: what they emit, and where islands end."""
