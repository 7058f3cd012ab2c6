"""Times jd2ff beside its peers."""
