# The values from R in tests/calculators/. Bayes factors that R packages print are worked out here by integration.
show <- function(label, values) cat(label, ":", format(values, digits = 7), "\n")

# test_bayes_factors.py
t_density <- function(centre, scale, df = Inf) function(x) dt((x - centre) / scale, df) / scale
half_normal <- function(scale) function(x) 2 * dnorm(x, 0, scale)
bf10 <- function(likelihood, prior, from = -Inf, to = Inf) {
  integrate(function(x) likelihood(x) * prior(x), from, to, rel.tol = 1e-10)$value / likelihood(0)
}
# dt warns that it loses precision far out in the tails, where nothing is left to integrate.
standardised <- function(d) suppressWarnings(dt(2.03, 79, d * sqrt(80)))
show("In the table's order", c(
  bf10(t_density(5, 10), function(x) dunif(x, 0, 20), 0, 20),
  bf10(t_density(5.5, 32.35), half_normal(13.3), 0),
  bf10(t_density(0.63, 0.43), half_normal(2.69), 0),
  bf10(t_density(15, 13), t_density(50, 14)),
  bf10(t_density(5.47, 32.2, 119), t_density(13.3, 4.93, 72)),
  bf10(t_density(12, 5, 81), t_density(11, 5.4, 29)),
  bf10(t_density(0, 0.1, 99), dnorm),
  bf10(t_density(0.3526918, 0.3526918 / 2.9009, 49), half_normal(0.25), 0),
  bf10(standardised, dcauchy)
))
show("BF01 of a normal alternative on the standardised difference", 1 / bf10(standardised, dnorm))
binomial <- function(events, n, a, b) beta(a + events, b + n - events) / beta(a, b) / 0.5^n
show("Binomial", c(1 / binomial(3, 12, 1, 1), 1 / binomial(3, 12, 1, 2), binomial(2, 10, 1, 2.5)))

edge <- function(factor_at, level, range) uniroot(function(scale) factor_at(scale) - level, range, tol = 1e-8)$root
null <- function(scale) bf10(t_density(0, 0.1, 99), t_density(0, scale))
effect <- function(scale) bf10(t_density(0.3526918, 0.3526918 / 2.9009, 49), half_normal(scale), 0)
show("Edges of bfrr's regions", c(edge(null, 1 / 3, c(0.1, 1)), edge(effect, 6, c(0.02, 0.3)), edge(effect, 6, c(1, 5))))

# EAGLES: the difference, its SE and the predicted difference. The region ends where the Bayes factor is a third.
eagles <- rbind(c(29, 60, 390), c(81, 62, 390), c(18, 60, 390), c(-109, 60, 260), c(-18, 67, 260), c(8, 69, 260),
                c(160, 103, 530), c(176, 104, 530), c(29, 97, 530)) / 1e4
for (x in asplit(eagles, 1)) {
  factor_at <- function(centre) dnorm(x[1], centre, sqrt(x[2]^2 + centre^2 / 4)) / dnorm(x[1], 0, x[2])
  show("EAGLES", round(c(factor_at(x[3]), edge(factor_at, 1 / 3, c(1e-4, 0.5))), 4))
}

# test_numbers.py
score_p <- function(p, ...) prop.test(540, 1000, p, correct = FALSE, ...)$p.value
show("The coin's P values", c(score_p(0.5, "greater"), score_p(0.5), score_p(0.501), binom.test(540, 1000)$p.value))
show("The coin's chance of a bias to heads", pbeta(0.5, 541, 461, lower.tail = FALSE))
for (prior in c(1, 0.5)) {
  shapes <- c(30, 70) + prior
  show("Thirty deaths", c(qbeta(c(0.5, 0.025, 0.975), shapes[1], shapes[2]), diff(pbeta(c(0.25, 0.35), shapes[1], shapes[2]))))
}
