/* SPDX-License-Identifier: MIT */
#ifndef IPRO_BASE_STATISTICS_H
#define IPRO_BASE_STATISTICS_H

/* How far the truth may lie from `share`, with 95% confidence, when `hits` samples support it: the longer side of
 * Wilson's interval. The number of trials is taken as hits / share, which stays right when samples differ in weight
 * from one function to the next. `all_samples` serves when there is no hit. */
double ipro_share_margin(double share, double hits, double all_samples);

/* The chance of a value above z, and the z that has that chance. */
double ipro_normal_tail(double z);
double ipro_normal_point(double tail);
/* The same for Student's t, for t of 0 or more. The degrees of freedom need not be whole, and may be INFINITY. */
double ipro_student_tail(double t, double freedom);
double ipro_student_point(double tail, double freedom);

#endif
