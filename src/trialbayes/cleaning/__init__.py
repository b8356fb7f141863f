"""From the raw files of a trial to the clean data of each analysis."""
