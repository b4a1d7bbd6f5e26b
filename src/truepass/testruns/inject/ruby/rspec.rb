# frozen_string_literal: true

module TruepassProbe
  # Listens beside the user's formatters. As a formatter, it would take the place of the default one.
  module RSpecListener
    class << self
      def example_started(notification)
        add(notification.example, outcome: "started")
      end

      def example_passed(notification)
        # rspec-retry counts its attempts here.
        add(notification.example, outcome: "passed", was_retried: notification.example.metadata[:retry_attempts].to_i > 0)
      end

      def example_pending(notification)
        add(notification.example, outcome: "skipped")
      end

      def example_failed(notification)
        error = notification.example.execution_result.exception
        details = TruepassProbe.describe(error, error.class.name.to_s.start_with?("RSpec::"))
        has_held = error.is_a?(::RSpec::Core::Pending::PendingExampleFixedError)
        add(notification.example, outcome: "failed", is_unexpected_pass: has_held, **details)
      end

      # Returns an example's id and its file.
      def place(example)
        @places ||= {}.compare_by_identity
        @places[example] ||= begin
          file = TruepassProbe.relative(example.metadata[:rerun_file_path] || example.metadata[:file_path])
          titles = [file, *example.example_group.parent_groups.reverse.map(&:description), title(example)]
          [titles.map { |each| TruepassProbe.text(each) }.reject(&:empty?).join(" > "), file]
        end
      end

      private

      def add(example, **event)
        id, file = place(example)
        TruepassProbe.add(id: id, file: File.expand_path(file, TruepassProbe.root), **event)
      end

      # RSpec names `it { ... }` after its last matcher, or else after its line. Its code is the same however it ends.
      def title(example)
        metadata = example.metadata
        return metadata[:description] unless metadata[:description].to_s.empty?

        @sources ||= Hash.new { |sources, path| sources[path] = File.file?(path) ? File.binread(path).lines : [] }
        lines = @sources[metadata[:absolute_file_path]].drop(metadata[:line_number] - 1).first(2).map(&:strip)
        lines.first.to_s.end_with?("do", "{") ? lines.join(" ") : lines.first
      end
    end
  end

  module RSpecRunner
    def setup(*)
      @is_probed = TruepassProbe.enter("rspec")
      ::RSpec::Core::Reporter.prepend(RSpecErrors) if @is_probed
      super
    end

    def run_specs(groups)
      return super unless @is_probed

      configuration.reporter.register_listener(RSpecListener, :example_started, :example_passed, :example_pending, :example_failed)
      configuration.force(fail_fast: TruepassProbe.stopping == "fail_fast") unless TruepassProbe.stopping.to_s.empty?
      lists = groups.flat_map(&:descendants).map(&:filtered_examples)
      kept = TruepassProbe.wanted(lists.flatten) { |example| RSpecListener.place(example) }
      is_kept = kept.each_with_object({}.compare_by_identity) { |example, found| found[example] = true }
      lists.each { |examples| examples.select! { |example| is_kept[example] } }
      super
    end
  end

  # A file that does not load, or a hook of a suite or a group that fails, belongs to no example.
  module RSpecErrors
    def notify_non_example_exception(error, context)
      details = TruepassProbe.describe(error, false)
      if (file = context[/\AAn error occurred while loading (.*?)\.?$/, 1])
        # Without a spec file of its own, as for a helper that is required, the whole suite did not load.
        is_spec = file.end_with?("_spec.rb")
        TruepassProbe.add(id: "", outcome: "unloaded", file: is_spec ? File.expand_path(file) : nil, **details)
      else
        TruepassProbe.add(id: context.lines.first.strip, outcome: "failed", **details)
      end
      super
    end
  end

  ::RSpec::Core::Runner.prepend(RSpecRunner)
end
