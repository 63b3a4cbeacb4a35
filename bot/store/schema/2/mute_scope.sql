-- NULL mutes the one job. Anything else also mutes the jobs that were told with it, and those that have the
-- problem with this key.
ALTER TABLE mutes ADD COLUMN problem TEXT;

-- In version 1 every mute covered the jobs that were told with its job, and these must stay silent.
UPDATE mutes SET problem = '' WHERE job != 0;
