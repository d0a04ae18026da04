//! What is known to change nothing. Any other function may write, run other SQL, or reach files.

use crate::names::Names;

/// Words that a bracket may follow without calling anything.
pub static SYNTAX: Names = Names::new(
    "select from where and or not in exists on using join as over filter group by having values when then else case \
     between like ilike is any all some union intersect except distinct lateral with materialized limit offset top \
     row array table explain sets rollup cube partition unnest cast try_cast convert against match index key for to \
     of interval zone escape apply pivot unpivot qualify window bernoulli system repeatable first next columns \
     struct decimal numeric number varchar nvarchar char nchar character varying binary varbinary bit float \
     timestamp timestamptz datetime2 vector xor div regexp rlike glob",
);

pub static FUNCTIONS: Names = Names::new(
    "count count_big countif count_if sum total avg min max median mode every bool_and bool_or bit_and bit_or \
     bit_xor stddev stddev_pop stddev_samp stdev std variance var_pop var_samp corr covar_pop covar_samp regr_slope \
     regr_intercept regr_r2 percentile_cont percentile_disc quantile quantile_cont approx_count_distinct any_value \
     arg_max arg_min max_by min_by group_concat string_agg array_agg listagg grouping row_number rank dense_rank \
     percent_rank cume_dist ntile lag lead first_value last_value nth_value coalesce nullif ifnull isnull nvl nvl2 \
     if iif iff greatest least decode choose typeof num_nulls num_nonnulls abs ceil ceiling floor round trunc \
     truncate sign sqrt cbrt power pow exp ln log log2 log10 mod pi sin cos tan asin acos atan atan2 degrees radians \
     random rand width_bucket safe_divide safe_cast gcd lcm length len char_length character_length octet_length \
     bit_length datalength lower upper lcase ucase initcap trim ltrim rtrim btrim lpad rpad left right mid substr \
     substring substring_index position strpos instr locate charindex patindex replace translate overlay reverse \
     repeat replicate space stuff concat concat_ws format printf split split_part string_split string_to_array \
     starts_with ends_with contains ascii chr unicode hex unhex to_hex encode quote quote_ident quote_literal \
     quote_nullable quotename md5 sha1 sha2 sha256 sha512 crc32 soundex levenshtein similarity unaccent field \
     find_in_set regexp_replace regexp_match regexp_matches regexp_like regexp_substr regexp_extract regexp_count \
     regexp_instr regexp_contains regexp_split_to_array regexp_split_to_table convert_from convert_to randomblob \
     zeroblob likely unlikely now date time datetime julianday unixepoch strftime strptime timediff current_date \
     current_time current_timestamp clock_timestamp statement_timestamp transaction_timestamp localtimestamp curdate \
     curtime getdate getutcdate sysdate sysdatetime utc_timestamp extract date_part datepart datename date_trunc \
     datetrunc date_bin time_bucket date_add date_sub dateadd adddate subdate datediff date_diff timestampdiff \
     timestampadd timestamp_trunc timestamp_sub timestamp_add date_format format_date parse_date str_to_date \
     from_unixtime unix_timestamp convert_tz timezone age year quarter month week day hour minute second dayofweek \
     dayofmonth dayofyear dayname monthname weekday yearweek last_day eomonth make_date make_time make_timestamp \
     make_interval justify_interval to_char to_date to_number to_timestamp todate tostring generate_series \
     generate_subscripts array_length array_to_string array_position array_append array_cat array_remove array_lower \
     array_upper array_contains array_to_json cardinality daterange tsrange tstzrange int4range numrange isempty \
     json jsonb to_json to_jsonb row_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg json_arrayagg \
     json_objectagg json_build_object jsonb_build_object json_build_array jsonb_build_array json_object json_array \
     json_extract json_unquote json_value json_query json_table json_type json_typeof jsonb_typeof json_valid \
     json_length json_keys json_contains json_each jsonb_each json_each_text jsonb_each_text json_tree \
     json_group_array json_group_object json_array_length jsonb_array_length json_array_elements \
     jsonb_array_elements json_array_elements_text jsonb_array_elements_text json_object_keys jsonb_object_keys \
     json_extract_path json_extract_path_text jsonb_extract_path jsonb_extract_path_text jsonb_path_query \
     jsonb_path_query_first jsonb_path_exists jsonb_pretty json_pretty json_set jsonb_set jsonb_strip_nulls \
     json_to_recordset jsonb_to_recordset openjson to_tsvector to_tsquery plainto_tsquery websearch_to_tsquery \
     ts_rank ts_rank_cd ts_headline bm25 highlight snippet uuid gen_random_uuid uuid_generate_v4 newid st_astext \
     st_asgeojson st_distance st_dwithin st_within st_contains st_intersects st_area st_x st_y st_point st_makepoint \
     st_setsrid st_transform version sqlite_version database schema user current_user session_user current_database \
     current_schema current_schemas current_setting db_name object_id object_name schema_name changes total_changes \
     last_insert_rowid found_rows currval inet_server_addr inet_server_port inet_client_addr format_type to_regclass \
     obj_description col_description has_table_privilege has_schema_privilege has_database_privilege \
     has_column_privilege pg_has_role pg_typeof pg_size_pretty pg_database_size pg_relation_size \
     pg_total_relation_size pg_table_size pg_indexes_size pg_column_size pg_get_indexdef pg_get_constraintdef \
     pg_get_viewdef pg_get_functiondef pg_get_triggerdef pg_get_expr pg_get_userbyid pg_get_serial_sequence \
     pg_get_function_arguments pg_get_function_result pg_table_is_visible pg_backend_pid pg_blocking_pids \
     pg_is_in_recovery pg_postmaster_start_time pg_current_wal_lsn pg_wal_lsn_diff pg_last_xact_replay_timestamp \
     pg_encoding_to_char",
);

/// SQLite's pragmas that only describe, whatever their argument.
pub static DESCRIBING_PRAGMAS: Names = Names::new(
    "table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check \
     database_list integrity_check quick_check collation_list function_list module_list pragma_list compile_options",
);

/// Those that only tell a setting when they have no argument.
pub static SETTING_PRAGMAS: Names = Names::new(
    "user_version schema_version data_version application_id page_count page_size freelist_count journal_mode \
     foreign_keys encoding synchronous cache_size auto_vacuum busy_timeout locking_mode temp_store mmap_size \
     query_only",
);

/// Built-in functions that run other SQL, or reach files, sessions or settings.
pub static REACHING: Names = Names::new(
    "dblink dblink_* lo_import lo_export lo_unlink lo_creat lo_create lo_put lo_from_bytea \
     lo_truncate lo_truncate64 lowrite set_config query_to_xml query_to_xmlschema query_to_xml_and_xmlschema ts_stat \
     ts_rewrite crosstab crosstab2 crosstab3 crosstab4 pg_terminate_* pg_cancel_* pg_reload_* pg_rotate_* pg_read_file \
     pg_read_binary_file pg_ls_* pg_file_* pg_create_* pg_drop_* pg_copy_* pg_promote pg_switch_* pg_stat_reset \
     pg_stat_reset_* pg_stat_statements_reset pg_advisory_* pg_try_advisory_* pg_notify pg_logical_* pg_backup_* \
     pg_start_backup pg_stop_backup pg_wal_replay_* pg_replication_slot_advance pg_replication_origin_* load_extension \
     load_file readfile writefile fts3_tokenizer get_lock sys_exec sys_eval openrowset openquery opendatasource \
     xp_cmdshell",
);
