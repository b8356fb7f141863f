"""What trialbayes refuses at once. Each limit lies above what real trials bring."""

DATA_BYTES = 2 * 10**9
WORKBOOK_BYTES = 500 * 10**6  # once unpacked
WORKBOOK_CELLS = 60_000_000  # in the rectangle that a sheet spans
ROWS = 20_000_000
COLUMNS = 20_000
TITLE_ROWS = 50  # above the header
LABELS = 10_000  # different values in any column that is read as categories
ARMS = 20
FACTOR_LEVELS = 100
SUBGROUP_LEVELS = 20
GROUPS = 1_000  # sites or clusters
DERIVED = 200

SETTINGS_BYTES = 500_000
SETTINGS_DEPTH = 20
SETTINGS_VALUES = 50_000  # with every alias written out
