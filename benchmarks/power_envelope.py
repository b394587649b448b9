"""The highest power that any test of a mean over sites can have, if heterogeneity is unknown.

Lehmann and Stein (1948), "Most powerful tests of composite hypotheses. I. Normal distributions".
"""

import numpy as np
from scipy import stats

# Standard deviations of a site's effect under the null, as multiples of that under the alternative.
NULL_DEVIATIONS = np.geomspace(1.02, 20, 500)


def compute_power_envelope(site_count: int, effect_size: float, tail: float) -> float:
    """Return the highest power at N(`effect_size`, 1) of a test at the one-sided level `tail`.

    A valid test holds its level at N(0, s²) for each s > 1, which is only more heterogeneity. So
    its power is at most that of Neyman and Pearson's test against any one s, even if it knows the
    sampling variance of each site. That test rejects inside a sphere around (centre, ..., centre).
    """
    variances = NULL_DEVIATIONS**2
    centres = effect_size / (1 - 1 / variances)
    quantiles = stats.ncx2.ppf(tail, site_count, site_count * centres**2 / variances)
    noncentralities = site_count * (centres - effect_size) ** 2
    return float(stats.ncx2.cdf(variances * quantiles, site_count, noncentralities).min())
