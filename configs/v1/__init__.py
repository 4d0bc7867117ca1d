"""Shipped recipes as version 1 had them, so that the command which began a run still resumes it."""
