"""The stage functions. Each has its own module, so that an edit reruns only that stage."""
