"""The figures of designs and replays."""
