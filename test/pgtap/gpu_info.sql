-- gpu_info() describes each device in use, whichever kind this machine has.
\ir include/prologue.sql
SELECT plan(12);

SELECT is(pg_get_function_result('gpu_info'::regproc), 'TABLE(device_id integer, attribute text, value text)',
          'gpu_info returns attributes and values');
SELECT set_eq('SELECT device_id FROM gpu_info()', 'SELECT device_id FROM pg_stat_gpu', 'it lists every device');
SELECT bag_eq('SELECT device_id, attribute FROM gpu_info(NULL)', 'SELECT device_id, attribute FROM gpu_info()',
              'NULL means every device');
SELECT bag_eq('SELECT device_id, attribute FROM gpu_info(0)',
              'SELECT device_id, attribute FROM gpu_info() WHERE device_id = 0', 'an argument picks one');
SELECT is_empty('SELECT device_id, attribute FROM gpu_info() GROUP BY 1, 2 HAVING count(*) > 1',
                'no attribute is repeated');
SELECT is_empty($$SELECT * FROM gpu_info() WHERE coalesce(value, '') = ''$$, 'every attribute has a value');
SELECT bag_has('SELECT * FROM gpu_info()',
               $$SELECT device_id, 'name', name FROM pg_stat_gpu UNION ALL SELECT device_id, 'kind', kind FROM pg_stat_gpu$$,
               'names and kinds agree with pg_stat_gpu');
SELECT set_eq($$SELECT device_id FROM gpu_info() WHERE attribute = 'compute capability'$$,
              $$SELECT device_id FROM pg_stat_gpu WHERE kind = 'cuda'$$,
              'cards have a compute capability, and the CPU device has none');

SELECT throws_ok(format('SELECT * FROM gpu_info(%s)', device), '42704', format('GPU device %s does not exist', device),
                 format('device %s is unknown', device))
FROM unnest(ARRAY[-1, (SELECT count(*)::int FROM pg_stat_gpu), 16, 2147483647]) device;

SELECT * FROM finish();
ROLLBACK;
