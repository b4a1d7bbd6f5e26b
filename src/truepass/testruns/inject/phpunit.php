<?php
// Runs before every PHP script of a run. Has PHPUnit write a JUnit report, and follow the request.

namespace TruepassProbe;

/** Returns the value of one of these options among the words, or null. */
function option(array $words, array $names)
{
    foreach ($words as $place => $word) {
        $parts = explode('=', $word, 2);
        if (in_array($parts[0], $names, true)) {
            return $parts[1] ?? $words[$place + 1] ?? '';
        }
    }
    return null;
}

/** PHPUnit writes one JUnit report, so where the user has asked for one, that is read. */
function own_report(array $words)
{
    $asked = option($words, ['--log-junit']);
    if ($asked !== null || in_array('--no-configuration', $words, true)) {
        return $asked;
    }
    $place = option($words, ['-c', '--configuration']) ?? '.';
    foreach ([$place, "$place/phpunit.xml", "$place/phpunit.dist.xml", "$place/phpunit.xml.dist"] as $file) {
        if (is_file($file)) {
            $settings = preg_replace('/<!--.*?-->/s', '', file_get_contents($file));
            $element = '/<(?:junit\s|log\s(?=[^>]*type=.junit))[^>]*?(?:outputFile|target)=["\']([^"\']+)/';
            if (!preg_match($element, $settings, $found)) {
                return null;
            }
            return $found[1][0] === '/' ? $found[1] : dirname($file) . '/' . $found[1];
        }
    }
    return null;
}

/** A fatal error leaves no report, so it is written as an event in the format of truepass_probe.py. */
function report_fatal_error(string $stem)
{
    $error = error_get_last();
    if (!$error || !($error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR))) {
        return;
    }
    $message = preg_replace(['/^Uncaught /', '/ in \S+:\d+\nStack trace:.*/s'], '', $error['message']);
    $event = ['id' => '', 'outcome' => 'unloaded', 'message' => $message];
    file_put_contents("$stem.jsonl", "{\"runner\": \"phpunit\"}\n" . json_encode($event, JSON_PARTIAL_OUTPUT_ON_ERROR) . "\n");
}

function watch_phpunit(string $folder)
{
    putenv('TRUEPASS_PROBE_INSIDE=1');
    // Symfony's Process hands on only the variables that it finds here too.
    $_SERVER['TRUEPASS_PROBE_INSIDE'] = '1';
    $request = json_decode(file_get_contents("$folder/php/request.json"), true);
    $words = array_slice($_SERVER['argv'], 1);
    $stem = $folder . '/' . getmypid();
    $added = [];
    if (($report = own_report($words)) === null) {
        $report = "$stem.xml";
        $added[] = "--log-junit=$report";
    }
    $report = $report !== '' && $report[0] === '/' ? $report : getcwd() . "/$report";
    // The note for formats/reports.py.
    file_put_contents("$stem.run", implode("\n", ['phpunit', getcwd(), $report, '']));
    if ($request['stopping']) {
        $words = preg_grep('/^--stop-on-/', $words, PREG_GREP_INVERT);
    }
    if ($request['stopping'] === 'fail_fast') {
        array_push($added, '--stop-on-failure', '--stop-on-error');
    }
    $is_narrowed = $request['filter'] && option(array_values($words), ['--filter']) === null;
    if ($is_narrowed) {
        $added[] = "--filter={$request['filter']}";
    }
    $_SERVER['argv'] = $GLOBALS['argv'] = array_merge([$_SERVER['argv'][0]], $added, $words);
    $_SERVER['argc'] = $GLOBALS['argc'] = count($_SERVER['argv']);

    register_shutdown_function(function () use ($stem, $report, $is_narrowed) {
        report_fatal_error($stem);
        $written = $is_narrowed && is_file($report) ? file_get_contents($report) : '';
        // Newer versions fail where a filter leaves no test. An exit skips the later handlers, so it comes last.
        if (strpos($written, '<testsuites') !== false && strpos($written, '<testcase') === false) {
            register_shutdown_function(function () {
                exit(0);
            });
        }
    });
}

/** Returns the file that the user's own ini files put before every script, in whose place this one stands. */
function own_prepended_file()
{
    $prepended = '';
    foreach (array_map('trim', explode(',', php_ini_loaded_file() . ',' . php_ini_scanned_files())) as $file) {
        if (is_readable($file) && basename($file) !== 'truepass.ini') {
            $prepended = (@parse_ini_file($file) ?: [])['auto_prepend_file'] ?? $prepended;
        }
    }
    return $prepended === __FILE__ ? '' : $prepended;
}

if (
    PHP_SAPI === 'cli'
    && preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($_SERVER['argv'][0] ?? ''))
    && !getenv('TRUEPASS_PROBE_INSIDE')
    && is_file(getenv('TRUEPASS_PROBE') . '/php/request.json')
) {
    watch_phpunit(getenv('TRUEPASS_PROBE'));
}
if (own_prepended_file()) {
    require own_prepended_file();
}
