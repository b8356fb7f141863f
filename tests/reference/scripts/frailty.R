# Prints the frailty model's values in tests/models/test_groups.py. Last run with R 4.2, for which conda-forge has coxme.
# `sparse` turns off an approximation that coxme makes for many groups.
fit <- coxme::coxme(survival::Surv(time, status) ~ trt + risk + (1 | id), survival::diabetic, sparse = c(1000, 0.001))
cat(format(c(fit$coefficients[1], sqrt(vcov(fit)[1, 1]), sqrt(unlist(fit$vcoef))), digits = 8), "\n")
