# Deployments for a team with its own Prefect server and work pool. Every worker needs fangji installed
# and the workspace on a disk that it can write to. The workspace must name its own sources.
#
#   FANGJI_WORKSPACE=/srv/fangji/corpus FANGJI_WORK_POOL=default FANGJI_SUFFIX=-corpus prefect deploy --all
#
# The suffix ends both deployments' names: give each workspace on the server a different one.
name: fangji
pull: []

deployments:
  - name: "rebuild{{ $FANGJI_SUFFIX }}"
    entrypoint: fangji.flows.pipeline.pipeline
    parameters:
      workspace: "{{ $FANGJI_WORKSPACE }}"
      part: rebuild
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC
    work_pool:
      name: "{{ $FANGJI_WORK_POOL }}"

  - name: "retrain-and-report{{ $FANGJI_SUFFIX }}"
    entrypoint: fangji.flows.pipeline.pipeline
    parameters:
      workspace: "{{ $FANGJI_WORKSPACE }}"
      part: retrain-and-report
    schedules:
      - cron: "0 5 * * 0"
        timezone: UTC
    # To retrain on each new version, put this in place of the schedule:
    # triggers:
    #   - expect: [fangji.version.published]
    #     match: { fangji.workspace: "{{ $FANGJI_WORKSPACE }}", fangji.part: "!run" }
    work_pool:
      name: "{{ $FANGJI_WORK_POOL }}"
