# frozen_string_literal: true

module TruepassProbe
  class MinitestReporter < ::Minitest::AbstractReporter
    # The tests that have failed in this process, also those that a plugin such as minitest-retry then ran again.
    FAILED = {}

    # Minitest numbers the tests of a spec in their order.
    def self.id(class_name, name)
      "#{TruepassProbe.text(class_name)} > #{TruepassProbe.text(name).sub(/\Atest_\d{4}_/, "")}"
    end

    def self.file(suite, name)
      return unless suite.method_defined?(name) && (location = suite.instance_method(name).source_location)

      File.expand_path(location.first, START)
    end

    def prerecord(suite, name)
      return unless suite.is_a?(Class)

      TruepassProbe.add(id: self.class.id(suite.name, name), file: self.class.file(suite, name), outcome: "started")
    end

    def record(result)
      is_result = result.respond_to?(:klass)
      class_name = is_result ? result.klass : result.class.name
      file = is_result && result.source_location ? File.expand_path(result.source_location.first, START) : nil
      TruepassProbe.add(id: self.class.id(class_name, result.name), file: file, **ending(result, class_name))
      # Minitest ends the run and reports on an interrupt, but only in its main thread.
      is_last = TruepassProbe.stopping == "fail_fast" && !result.passed? && !result.skipped?
      raise Interrupt if is_last && Thread.current == Thread.main
    end

    private

    def ending(result, class_name)
      return { outcome: "skipped" } if result.skipped?
      return { outcome: "passed", was_retried: FAILED.key?([class_name, result.name]) } if result.passed?

      is_error = result.failure.is_a?(::Minitest::UnexpectedError)
      error = result.failure
      error = error.respond_to?(:error) ? error.error : error.exception if is_error
      { outcome: "failed", **TruepassProbe.describe(error, !is_error) }
    end
  end

  module MinitestAttempts
    def from(*)
      super.tap { |result| MinitestReporter::FAILED[[result.klass, result.name]] = true unless result.passed? }
    end
  end

  module MinitestRunner
    def autorun(*)
      # This handler runs after Minitest's own, which runs no test if a file did not load.
      at_exit { MinitestRunner.report_load_failure($!) } unless @is_watched
      @is_watched = true
      super
    end

    def init_plugins(options)
      return super unless TruepassProbe.enter("minitest")

      # This is the option of Rails.
      options[:fail_fast] = false if TruepassProbe.stopping == "keep_going"
      super
      # Plugins may replace the reporters, so this one comes after them.
      reporter << MinitestReporter.new
      # Minitest fails where the command's own filter is left with nothing.
      MinitestRunner.narrow unless options[:filter] || options[:include]
    end

    def self.narrow
      return unless TruepassProbe.narrowed?

      tests = ::Minitest::Runnable.runnables.flat_map { |suite| suite.runnable_methods.map { |name| [suite, name] } }
      kept = TruepassProbe.wanted(tests) do |suite, name|
        [MinitestReporter.id(suite.name, name), TruepassProbe.relative(MinitestReporter.file(suite, name).to_s)]
      end
      is_kept = kept.to_h { |test| [test, true] }
      selection = Module.new { define_method(:runnable_methods) { super().select { |name| is_kept[[self, name]] } } }
      tests.map(&:first).uniq.each { |suite| suite.singleton_class.prepend(selection) }
    end

    def self.report_load_failure(error)
      return if error.nil? || error.is_a?(SystemExit) || error.is_a?(SignalException) || !TruepassProbe.enter("minitest")

      # The outermost frame of the project's is in the file that was being loaded.
      file = TruepassProbe.files_in(error).reverse.find { |each| TruepassProbe.own?(each) }
      TruepassProbe.add(id: "", outcome: "unloaded", file: file, **TruepassProbe.describe(error, false))
    end
  end

  ::Minitest.singleton_class.prepend(MinitestRunner)
  ::Minitest::Result.singleton_class.prepend(MinitestAttempts)
end
