# Deployments for a team with its own Prefect server and work pool. Every worker needs fangji installed
# and the workspace on a disk that it can write to. The workspace must name its own sources.
#
#   FANGJI_WORKSPACE=/srv/fangji/corpus FANGJI_WORK_POOL=default prefect deploy --all
name: fangji
pull: []

deployments:
  - name: rebuild
    entrypoint: fangji.flows.pipeline.pipeline
    parameters:
      workspace: "{{ $FANGJI_WORKSPACE }}"
      part: rebuild
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC
    work_pool:
      name: "{{ $FANGJI_WORK_POOL }}"

  - name: retrain-and-report
    entrypoint: fangji.flows.pipeline.pipeline
    parameters:
      workspace: "{{ $FANGJI_WORKSPACE }}"
      part: retrain-and-report
    schedules:
      - cron: "0 5 * * 0"
        timezone: UTC
    work_pool:
      name: "{{ $FANGJI_WORK_POOL }}"
