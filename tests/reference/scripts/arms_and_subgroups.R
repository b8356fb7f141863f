# The values from R in tests/models/test_arms_and_subgroups.py.
options(digits = 7)

fit <- lm(Postwt ~ Treat, transform(MASS::anorexia, Treat = relevel(Treat, "Cont")))
between <- c(0, -1, 1)
print(c(estimate = sum(between * coef(fit)), se = sqrt(drop(between %*% vcov(fit) %*% between))))
# With one SD the likelihood of the two contrasts is a multivariate t. The prior has SD 2 and correlation 1/2.
grid <- as.matrix(expand.grid(cbt = (-100:199 + 0.5) / 10, ft = (-100:199 + 0.5) / 10))
heights <- mvtnorm::dmvt(grid, coef(fit)[-1], vcov(fit)[-1, -1], fit$df.residual, log = FALSE) *
  mvtnorm::dmvnorm(grid, sigma = 2 * (diag(2) + 1))
print(c(cbt_helps = weighted.mean(grid[, "cbt"] > 0, heights)))

indo <- read.csv("data/indomethacin.csv")
within <- glm(outcome == "1_yes" ~ sod / rx + risk + age + gender, binomial, indo)
print(tail(coef(summary(within)), 2))
print(tail(coef(summary(update(within, . ~ sod * rx + risk + age + gender))), 1))
