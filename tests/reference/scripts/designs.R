# The values from R in tests/sequential/ and tests/archive/test_numbers.py.
library(rpact)
options(digits = 6)
show <- function(label, values) cat(label, ":", format(round(values, 4)), "\n")
bounds <- function(type, looks) getDesignGroupSequential(kMax = looks, alpha = 0.05, sided = 2, typeOfDesign = type)$criticalValues

# test_boundaries.py
for (looks in c(2:5, 10))
  show(paste(looks, "looks, Pocock and O'Brien-Fleming"), c(bounds("P", looks)[1], bounds("OF", looks)[looks]))
for (looks in c(3, 5)) show("O'Brien-Fleming spending", bounds("asOF", looks))
for (looks in c(2, 5)) show("Pocock spending", bounds("asP", looks))

# The chance that a random walk ever passes a two-sided 5% limit. Half of it is in test_operating.py.
repeated_error <- function(looks) {
  at <- 0
  mass <- 1
  for (look in seq_len(looks)) {
    step <- 2 * qnorm(0.975) * sqrt(look) / 600
    inside <- (1:600 - 300.5) * step
    mass <- step * dnorm(outer(inside, at, "-")) %*% mass
    at <- inside
  }
  1 - sum(mass)
}
for (looks in c(2, 5, 10, 20, 100)) show(paste(looks, "unadjusted looks"), repeated_error(looks) * c(1, 0.5))

# test_search.py
show("Pocock's threshold at five looks", pnorm(bounds("P", 5)[1]))
show("O'Brien-Fleming at three looks", bounds("OF", 3))
pocock <- getDesignGroupSequential(kMax = 5, alpha = 0.05, beta = 0.1, sided = 2, typeOfDesign = "P")
show("Pocock's inflation", getDesignCharacteristics(pocock)$inflationFactor)
show("An arm of a t test", power.t.test(delta = 0.5, power = 0.9)$n)

# test_numbers.py
show("t quantile", qt(0.0005, 78))
