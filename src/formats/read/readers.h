/* SPDX-License-Identifier: MIT */
/* For each format, whether an input looks like it, and reading it into the input's empty profile. */
#ifndef IPRO_FORMATS_READ_READERS_H
#define IPRO_FORMATS_READ_READERS_H

#include "formats/read/building.h"

typedef bool ipro_format_sniffer(const struct ipro_input *input);
typedef int ipro_format_reader(struct ipro_input *input);

ipro_format_sniffer ipro_cali_sniff;
ipro_format_reader ipro_cali_read;
ipro_format_sniffer ipro_json_split_sniff;
ipro_format_reader ipro_json_split_read;
ipro_format_sniffer ipro_cubex_sniff;
ipro_format_reader ipro_cubex_read;
ipro_format_sniffer ipro_talp_sniff;
ipro_format_reader ipro_talp_read;
ipro_format_sniffer ipro_callgrind_sniff;
ipro_format_reader ipro_callgrind_read;
ipro_format_sniffer ipro_massif_sniff;
ipro_format_reader ipro_massif_read;
ipro_format_sniffer ipro_gmon_sniff;
ipro_format_reader ipro_gmon_read;
ipro_format_sniffer ipro_gperftools_sniff;
ipro_format_reader ipro_gperftools_read;
ipro_format_sniffer ipro_pprof_sniff;
ipro_format_reader ipro_pprof_read;
ipro_format_sniffer ipro_opreport_sniff;
ipro_format_reader ipro_opreport_read;
ipro_format_sniffer ipro_opreport_xml_sniff;
ipro_format_reader ipro_opreport_xml_read;
ipro_format_sniffer ipro_perf_data_sniff;
ipro_format_reader ipro_perf_data_read;
ipro_format_sniffer ipro_perf_script_sniff;
ipro_format_reader ipro_perf_script_read;
ipro_format_sniffer ipro_folded_sniff;
ipro_format_reader ipro_folded_read;
ipro_format_sniffer ipro_rajaperf_sniff;
ipro_format_reader ipro_rajaperf_read;
ipro_format_sniffer ipro_stream_sniff;
ipro_format_reader ipro_stream_read;
ipro_format_sniffer ipro_variorum_sniff;
ipro_format_reader ipro_variorum_read;
ipro_format_sniffer ipro_google_benchmark_sniff;
ipro_format_reader ipro_google_benchmark_read;

#endif
