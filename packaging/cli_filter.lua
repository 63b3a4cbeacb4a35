-- When sbatch has just accepted a job that can never run, this says so on standard error, with a fix.
-- It never refuses or changes a job. docs/cli-filter.md says how to switch it on.

-- qbot is looked for along the user's PATH, and then here.
local BINDIR = "/usr/bin"
-- qbot is stopped after this many seconds.
local PATIENCE = 0.8
-- So that a loop of sbatch calls costs next to nothing, only so many of a user's jobs are looked at in a minute,
-- and fewer of those that ask for the same. A qbot that does not answer in time counts as several.
local MOST_A_MINUTE, MOST_ALIKE, COST_OF_TIMEOUT = 20, 5, 5

local REQUEST_OPTIONS = {
    "partition", "account", "qos", "time", "nodes", "ntasks", "ntasks-per-node", "cpus-per-task", "mem",
    "mem-per-cpu", "gres", "gpus", "gpus-per-node", "constraint", "exclusive", "licenses", "reservation",
}

-- What the job asks for, as one word; nil for a job that is not to be looked at.
local request

local function note_request(options, offset)
    if offset ~= 0 then
        return
    end
    request = nil
    -- qbot would look for the job on this cluster, and not on the one that -M names.
    if options["type"] ~= "sbatch" or (options["clusters"] or "") ~= "" then
        return
    end
    local values = {}
    for index, name in ipairs(REQUEST_OPTIONS) do
        values[index] = tostring(options[name])
    end
    request = table.concat(values, "|"):gsub("%s", "_")
end

-- The file has a line for each recent look: when it was, what it counts as, and the request.
local function open_log(mode)
    local name = "/.qbot-cli-filter-" .. (os.getenv("USER") or ""):gsub("/", "_")
    for _, variable in ipairs({ "XDG_RUNTIME_DIR", "HOME" }) do
        local file = os.getenv(variable) and io.open(os.getenv(variable) .. name, mode)
        if file then
            return file
        end
    end
end

local function recent_looks()
    local lines, total, alike = {}, 0, 0
    local file = open_log("r")
    if file then
        for time, cost, asked in (file:read(65536) or ""):gmatch("(%d+) (%d+) (%S+)\n") do
            if math.abs(os.time() - tonumber(time)) < 60 then
                lines[#lines + 1] = time .. " " .. cost .. " " .. asked .. "\n"
                total = total + tonumber(cost)
                alike = alike + (asked == request and 1 or 0)
            end
        end
        file:close()
    end
    return table.concat(lines), total, alike
end

-- Returns false if the look cannot be recorded, since nothing would then hold a loop back.
local function record_look(earlier, cost)
    local file = open_log("w")
    return file and file:write(earlier, os.time(), " ", cost, " ", request, "\n") and file:close()
end

-- Returns what qbot printed, and its exit status.
local function ask_qbot(job)
    local pipe = io.popen(string.format(
        'exec 2>/dev/null </dev/null; PATH="$PATH:%s"; timeout -s KILL %s qbot check --submitted %.0f; echo " $?"',
        BINDIR, PATIENCE, job))
    local output = pipe:read(65536) or ""
    pipe:close()
    return output:match("^(.*) (%d+)\n$")
end

local function look_at(offset, job)
    if offset ~= 0 or not request then
        return
    end
    local earlier, total, alike = recent_looks()
    if total >= MOST_A_MINUTE or alike >= MOST_ALIKE or not record_look(earlier, 1) then
        return
    end
    local said, status = ask_qbot(job)
    if status == "3" and said:match("^qbot: ") then
        io.stderr:write(said)
    elseif status == "137" or status == "124" then
        record_look(earlier, COST_OF_TIMEOUT)
    end
end

function slurm_cli_setup_defaults(_, _)
    return slurm.SUCCESS
end

function slurm_cli_pre_submit(options, offset)
    pcall(note_request, options, offset)
    return slurm.SUCCESS
end

function slurm_cli_post_submit(offset, job, _)
    pcall(look_at, offset, job)
    return slurm.SUCCESS
end
