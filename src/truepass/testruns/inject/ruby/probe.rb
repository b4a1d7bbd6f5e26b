# frozen_string_literal: true

# Loaded into every Ruby process of a run. Has RSpec and Minitest report each test, however they were started.
# It loads no library, which would choose a gem's version before Bundler does, or mend code that forgot to load it.
module TruepassProbe
  FOLDER = ENV["TRUEPASS_PROBE"].to_s
  START = Dir.pwd
  LONGEST = 4000

  class << self
    # Whether this runner is the outermost. One that a test starts is that test's subject, and may be meant to fail.
    def enter(runner)
      return false if ENV["TRUEPASS_PROBE_INSIDE"]

      ENV["TRUEPASS_PROBE_INSIDE"] = "1"
      @log = File.open(File.join(FOLDER, "#{Process.pid}-#{runner}.jsonl"), "ab")
      @log.sync = true
      @root, @stopping, *wanted = File.binread(File.join(FOLDER, "request.txt")).force_encoding("UTF-8").scrub.split("\n")
      @wanted = wanted.each_slice(2).to_a
      add(runner: runner)
      true
    end

    attr_reader :root, :stopping

    # Writes an event in the format of truepass_probe.py.
    def add(event)
      @log.write("{#{event.map { |name, value| "\"#{name}\":#{json(value)}" }.join(",")}}\n")
    rescue IOError, SystemCallError
      nil
    end

    def relative(file)
      File.expand_path(file, START).delete_prefix("#{@root}/")
    end

    def narrowed?
      !@wanted.empty?
    end

    # Returns those of the tests to keep. The block gives a test's id and file.
    # A wanted id that no test has may be a hook or a name that varies, so the whole of its file is kept.
    def wanted(tests, &place)
      return tests unless narrowed?

      ids = @wanted.to_h { |_, id| [id, true] }
      places = tests.map(&place)
      known = places.to_h
      files = @wanted.reject { |_, id| known.key?(id) }.map(&:first)
      return tests if files.include?("")

      kept = tests.select.with_index { |_, index| ids.key?(places[index][0]) || files.include?(places[index][1]) }
      kept.empty? ? tests : kept
    end

    # Returns the message and the origin of a failure. What was found joins the first line, by which failures are compared.
    def describe(error, is_assertion)
      message = text(error.message).strip.sub(/\n\s*(?=(got|Actual):)/, ", ")
      # Ruby 3.1 quotes the line that raised, with carets under it.
      message = message.sub(/\n\n.*\n\s*\^+$/, "")
      frames = files_in(error)
      # Ruby blames wrong arguments on the method that was called.
      frames.shift if error.is_a?(ArgumentError) && message.match?(/\A(wrong number|(unknown|missing) keyword)/)
      { message: is_assertion ? message : "#{error.class}: #{message}", origin: frames.first }
    end

    def files_in(error)
      Array(error.backtrace).map { |frame| File.expand_path(text(frame)[/\A(.*?):\d+/, 1].to_s, START) }
    end

    def own?(file)
      file.start_with?("#{@root}/") && file.end_with?(".rb") && !file.include?("/vendor/")
    end

    def text(value)
      value.to_s.dup.force_encoding("UTF-8").scrub
    end

    private

    def json(value)
      return value.nil? ? "null" : value.to_s if [nil, true, false].include?(value)

      "\"#{text(value)[0, LONGEST].gsub(/["\\\x00-\x1f]/) { |letter| format("\\u%04x", letter.ord) }}\""
    end
  end

  if File.exist?(File.join(FOLDER, "request.txt")) && !ENV["TRUEPASS_PROBE_INSIDE"]
    name_of = Module.instance_method(:name)
    here = File.dirname(File.realpath(__FILE__))
    trace = TracePoint.new(:end) do |point|
      name = name_of.bind(point.self).call
      if name == "RSpec::Core::Runner"
        require File.join(here, "rspec.rb")
      elsif name == "Minitest" && point.self.respond_to?(:init_plugins) && point.self.const_defined?(:Result, false)
        require File.join(here, "minitest.rb")
      end
    end
    trace.enable
  end
end
